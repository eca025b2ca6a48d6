"""What the XGBoost and LightGBM adapters share. Nothing here imports a host."""
