"""The signaling game under attack by a jammer with a limited budget."""
