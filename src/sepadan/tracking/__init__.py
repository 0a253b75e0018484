"""Results in and out of MLflow. No other code imports it."""
