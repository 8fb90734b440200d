"""The command line's credential. Whoever can read the key file is the owner."""

from lifeloom.core.keyring import Keyring


def local_token(keyring: Keyring) -> str:
    return "local_" + keyring.credential("local token").hex()
