"""What is applied to the averaged inner products. Each last layer is one file."""
