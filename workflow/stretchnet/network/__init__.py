"""What a network is: its stages, its plain layers, our coding stage, and views."""
