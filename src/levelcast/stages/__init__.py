"""What the workflow's rules run: a module for each rule, whose `run` takes the job."""
