name: phone
judge: {modality: audio}
turns:
  - expect: [event: response]
