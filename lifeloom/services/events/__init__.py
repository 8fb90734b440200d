"""The stream of events and the files behind them."""
