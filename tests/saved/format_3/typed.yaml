name: An invented score
task: binary
score: >
  -4 + 0.05 * min(age, 80) + 0.8 * ln("marker|mg") + 0.7 * [site = "east"]
