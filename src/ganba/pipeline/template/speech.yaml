# What the speech profile changes in defaults.yaml.
profile: speech
pretrained: {wav2vec2: {windows: 8000}}
beside: [wav2vec2]
telephone_share: 0.3
neural_spoofs: [mimi, piper]
classical:
  features: [mfcc, lfcc, cqcc]
  settings: {gmm_components: 512}
corpus: {source: librispeech}
gather: {clips: 16, background_speakers: 0}
simulation: {enrolment_clips: 5, spoofs_per_clip: 3, methods: null}
asv: {width: 192, lda_size: 150, crop_frames: 100, steps: 7000, batch_size: 48, bvector_steps: 600, room_share: 0.15}
pad: {window_frames: 128, lcnn_widths: [8, 8, 16, 16, 24, 24, 32, 32, 32], steps: 2000, batch_size: 24, learning_rate: 0.003}
fgsm: {sweep: [0.1, 0.5, 2.0, 5.0]}
pgd: {sweep: [0.1, 0.5, 2.0, 5.0], steps: 10}
ganba: {steps: 400}
student: {asv_steps: 1000, warm_up_steps: 300, steps: 200}
defence: {steps: 200}
search: {ganba_trials: 6, epsilon_trials: 4, steps: 120, spoofs: 48}
evaluation: {spoofs: 150}
robust: {steps: 10000, batch_size: 48, filter_share: 0.25, elsewhere_share: 0.3}
audit: {surrogate_steps: 300, quick: {spoofs: 24, generator_steps: 1000}}
