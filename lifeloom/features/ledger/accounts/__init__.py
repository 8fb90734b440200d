"""The user's accounts, cards and wallets, and their balances."""
