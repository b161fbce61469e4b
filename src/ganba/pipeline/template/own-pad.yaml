# What --pad changes. A trained network is hardened gently, and one that takes the waveform needs more memory.
beside: []
pad: {batch_size: 16}
defence: {learning_rate: 0.0001}
robust: {batch_size: 16, learning_rate: 0.0001}
