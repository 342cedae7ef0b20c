# The papers' plots, as accuracy in percent, read from the vector paths of their PDFs. Each is set
# beside the experiments that match `of`, and our variants of them, if their data is from `source`.

# The 2014 paper's Figure 2, by width. Its unstretched line was read by eye.
mnist_finite:
  of: mnist_finite_*
  source: mnist
  points:
    {1000: 97.9, 3000: 98.2, 5000: 98.35, 8000: 98.45, 10000: 98.51}
mnist_unstretched:
  of: mnist_unstretched
  source: mnist
  points:
    {1000: 97.95}

# Its Figures 4 and 5, by iterations. The points at 20 are from its text.
caltech_sdn:
  of: caltech_sdn
  source: caltech101
  points:
    {1: 65.3, 2: 68.7, 3: 70.2, 4: 71.6, 5: 72.1, 6: 72.5, 7: 72.9, 8: 73.3, 9: 73.65, 10: 73.7,
     20: 74.3}
stl_sdn:
  of: stl_sdn
  source: stl10
  points:
    {1: 54.2, 2: 58.1, 3: 60.4, 4: 62.5, 5: 63.6, 6: 64.4, 7: 64.7, 8: 64.9, 9: 65.05, 10: 65.15,
     20: 65.7}

# The 2009 paper's Figure 3, by the training images of a class.
norb_plain:
  of: norb_plain*
  source: norb
  points:
    {20: 53.7, 50: 68.6, 100: 79.5, 200: 87.4, 500: 91.9, 1000: 92.2, 2000: 93, 4860: 93.1}
norb_abs_n:
  of: norb_abs_n*
  source: norb
  points:
    {20: 71.7, 50: 82.5, 100: 89, 200: 91.1, 500: 92.1, 1000: 94.3, 2000: 94.1, 4860: 94.4}
norb_random:
  of: norb_random*
  source: norb
  points:
    {20: 64.1, 50: 75.8, 100: 79.9, 200: 83.4, 500: 84.8, 1000: 85.3, 2000: 85.8, 4860: 86.2}
