# What the asvspoof2019 profile changes in defaults.yaml, besides the lists of matrix.yaml.
profile: asvspoof2019
beside: [wav2vec2]
telephone_share: 0.3
pretrained: {wav2vec2: {windows: 50000}}
classical:
  settings: {gmm_components: 512}
corpus: {source: asvspoof2019}
gather: {background_speakers: 0}
asv:
  network: tdnn
  width: 512
  lda_size: 200
  crop_frames: 300
  steps: 40000
  batch_size: 128
  learning_rate: 0.002
  bvector_steps: 5000
  room_share: 0.4
  cohort: 0
pad:
  window_frames: 600
  lcnn_widths: [16, 16, 24, 24, 32, 32, 16, 16, 16]
  steps: 20000
  batch_size: 64
  learning_rate: 0.001
fgsm: {sweep: [0.1, 0.5, 2.0, 3.0, 4.0, 5.0]}
pgd: {sweep: [0.1, 0.5, 2.0, 3.0, 4.0, 5.0], steps: 100}
ganba: {crop_frames: 600, batch_size: 32, steps: 5000}
student: {asv_steps: 40000, warm_up_steps: 10000, steps: 5000}
defence: {steps: 5000, learning_rate: 0.0003, pgd_steps: 30, train_asv: true}
search: {ganba_trials: 20, epsilon_trials: 10, defence_trials: 5, steps: 600, pgd_steps: 30, spoofs: 2000}
evaluation: {spoofs: null}
robust: {steps: 40000, batch_size: 256, attack_steps: 4, filter_share: 0.25, background_share: 0.3, elsewhere_share: 0.3}
audit: {surrogate_steps: 5000, quick: {spoofs: 1000, pgd_steps: 30, generator_steps: 1000, filter_steps: 300, queries: 100}}
checkpoint_seconds: 120
