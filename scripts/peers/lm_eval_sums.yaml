task: sums
dataset_path: json
dataset_kwargs: { data_files: { test: questions.jsonl } }
test_split: test
output_type: generate_until
doc_to_text: question
doc_to_target: answer
generation_kwargs: { until: [], temperature: 0, do_sample: false }
filter_list:
  - name: whole
    filter: [{ function: take_first }]
  - name: first-number
    filter: [{ function: regex, regex_pattern: '(\d+)' }, { function: take_first }]
metric_list:
  - { metric: exact_match, aggregation: mean, higher_is_better: true }
