"""The probe of `--stale` and `--skip-down`: one ssh command on each target, without Python."""
