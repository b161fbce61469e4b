# The smallest sizes at which every stage does real work.
gather: {speakers: 10, clips: 6, background_speakers: 8, background_clips: 3}
simulation: {enrolment_clips: 2, spoofs_per_clip: 1, methods: null}
classical: {settings: {gmm_components: 4, gmm_passes: 2, adaboost_rounds: 2}}
asv: {width: 16, lda_size: 8, crop_frames: 64, steps: 150, batch_size: 16, bvector_steps: 20}
pad: {window_frames: 32, lcnn_widths: [4, 4, 8], steps: 40, batch_size: 8}
fgsm: {sweep: [0.1]}
pgd: {sweep: [0.1], steps: 2}
ganba: {crop_frames: 32, batch_size: 2, steps: 4}
student: {asv_steps: 20, warm_up_steps: 2, steps: 3}
defence: {steps: 4, pgd_steps: 1}
search: {ganba_trials: 2, epsilon_trials: 2, steps: 4, pgd_steps: 1, spoofs: 3}
evaluation: {spoofs: 4}
robust: {window_frames: 32, steps: 6, batch_size: 16, attack_steps: 1, generator_life: 3, floor_decibels: 30.0, waveform_budget: 0.012, epsilon: 1.0, background_share: 0.2, elsewhere_share: 0.3, noisy_share: 0.3, eight_bit_share: 0.2}
audit:
  surrogate_steps: 2
  quick: {spoofs: 2, pgd_steps: 1, generator_steps: 2, filter_steps: 2, queries: 2}
telephone_share: 0.3
