language: en
pipeline:
- name: DucklingEntityExtractor
  dimensions: [number]
policies:
- name: TEDPolicy
