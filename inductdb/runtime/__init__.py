"""Running scripts: the session, and the executors that its jobs go to."""
