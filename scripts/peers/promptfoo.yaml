description: sums
sharing: false
providers:
  - id: openai:chat:strong
    config: { maxRetries: 0, cost: 0.00001 }
  - id: openai:chat:weak
    config: { maxRetries: 0 }
prompts:
  - { id: plain, label: plain, raw: "{{question}}" }
  - id: brief
    label: brief
    raw: '[{"role": "system", "content": "Be brief."}, {"role": "user", "content": "{{question}}"}]'
defaultTest:
  metadata: { topic: sums }
  assert:
    - { type: equals, value: "{{answer}}", metric: exact }
    - { type: contains, value: "{{answer}}", metric: mentions }
tests:
  - { description: sum-2-3, vars: { question: "What is 2 + 3?", answer: "5" } }
  - { vars: { question: "What is 10 + 4?", answer: "14" } }
  - { description: sum-20-22, vars: { question: "What is 20 + 22?", answer: "42" } }
