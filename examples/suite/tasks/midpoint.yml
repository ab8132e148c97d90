format_version: '2.0'
input_files: midpoint.c
properties:
  - property_file: properties/no-overflow.prp
    expected_verdict: false
options:
  language: C
  data_model: LP64
