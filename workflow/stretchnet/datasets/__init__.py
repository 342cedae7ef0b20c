"""From the publishers' files to preprocessed images and splits."""
