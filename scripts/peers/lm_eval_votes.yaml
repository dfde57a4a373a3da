include: lm_eval_sums.yaml
task: sum_votes
repeats: 3
filter_list:
  - name: majority
    filter:
      - { function: regex, regex_pattern: '(\d+)' }
      - { function: majority_vote }
      - { function: take_first }
