cores: all
# It keeps strictly to the priorities, which put the answer first.
scheduler: greedy
# A run that was killed resumes with the same command.
rerun-incomplete: true
