modality: audio
