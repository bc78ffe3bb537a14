cores: all
# A run that was killed resumes with the same command.
rerun-incomplete: true
