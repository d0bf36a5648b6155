# What `ray job submit` sends along with a training job or a study. Keep secrets out: the dashboard shows this.
working_dir: jobs
env_vars:
  N2C2_DATA: s3://hospital/n2c2
  STSB_DATA: s3://hospital/stsb
