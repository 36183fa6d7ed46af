modalty: audio
