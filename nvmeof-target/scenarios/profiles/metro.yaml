# For 'nvmeof serve --fabric': a rented 1 Gb/s line to a site 100 km away, which now and then loses a frame.
version: 1
rate: 1G
length: 100km
jitter: 20us
loss: 0.001%
