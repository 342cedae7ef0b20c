# The article's references, in Typst's own format.

stretching:
  type: article
  title: Learning by stretching deep networks
  author: ["Pandey, Gaurav", "Dukkipati, Ambedkar"]
  date: 2014
  parent: {type: proceedings, title: International Conference on Machine Learning}
multistage:
  type: article
  title: What is the best multi-stage architecture for object recognition?
  author: ["Jarrett, Kevin", "Kavukcuoglu, Koray", "Ranzato, Marc'Aurelio", "LeCun, Yann"]
  date: 2009
  page-range: 2146-2153
  parent: {type: proceedings, title: International Conference on Computer Vision}
deep-or-wide:
  type: article
  title: To go deep or wide in learning?
  author: ["Pandey, Gaurav", "Dukkipati, Ambedkar"]
  date: 2014
  page-range: 724-732
  parent: {type: proceedings, title: Artificial Intelligence and Statistics}
psd:
  type: report
  title: Fast inference in sparse coding algorithms with applications to object recognition
  author: ["Kavukcuoglu, Koray", "Ranzato, Marc'Aurelio", "LeCun, Yann"]
  date: 2008
  organization: New York University
  serial-number: CBLL-TR-2008-12-01
thesis:
  type: thesis
  title: Learning feature hierarchies for object recognition
  author: Kavukcuoglu, Koray
  date: 2011
  genre: PhD thesis
  organization: New York University
package:
  type: repository
  title: A copy of the Matlab package of the 2009 paper's authors
  url: https://github.com/brodyh/randomc101
eblearn:
  type: repository
  title: A copy of the library EBLearn, at its commit dda4ed6af of May 2009
  url: https://github.com/Augertron/eblearn
dbm:
  type: article
  title: Deep Boltzmann machines
  author: ["Salakhutdinov, Ruslan", "Hinton, Geoffrey E."]
  date: 2009
  page-range: 448-455
  parent: {type: proceedings, title: Artificial Intelligence and Statistics}
mnist:
  type: article
  title: Gradient-based learning applied to document recognition
  author: ["LeCun, Yann", "Bottou, Léon", "Bengio, Yoshua", "Haffner, Patrick"]
  date: 1998
  page-range: 2278-2324
  parent: {type: periodical, title: Proceedings of the IEEE, volume: 86, issue: 11}
caltech:
  type: article
  title: "Learning generative visual models from few training examples: an incremental Bayesian approach tested on 101 object categories"
  author: ["Fei-Fei, Li", "Fergus, Rob", "Perona, Pietro"]
  date: 2007
  page-range: 59-70
  parent: {type: periodical, title: Computer Vision and Image Understanding, volume: 106, issue: 1}
stl:
  type: article
  title: An analysis of single-layer networks in unsupervised feature learning
  author: ["Coates, Adam", "Ng, Andrew Y.", "Lee, Honglak"]
  date: 2011
  page-range: 215-223
  parent: {type: proceedings, title: Artificial Intelligence and Statistics}
norb:
  type: article
  title: Learning methods for generic object recognition with invariance to pose and lighting
  author: ["LeCun, Yann", "Huang, Fu Jie", "Bottou, Léon"]
  date: 2004
  parent: {type: proceedings, title: Computer Vision and Pattern Recognition}
