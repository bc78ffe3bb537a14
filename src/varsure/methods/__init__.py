"""The methods. A module or package here declares its own in `JOBS`, and the registry finds them."""
