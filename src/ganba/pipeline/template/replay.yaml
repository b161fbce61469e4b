# What the scenario PA changes. Replay shows in the spectrum and the room, and little of it survives a telephone.
neural_spoofs: []
telephone_share: 0.0
asv: {room_share: 0.7}
robust: {network: widecnn, floor_decibels: 30.0, attack_steps: 2, mixed_share: 0.0, filter_share: 0.2}
