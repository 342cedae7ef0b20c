# Every data set that the workflow reads. A key is also the set's folder in `data_dir`.
#
# files     what the reader needs, with the checksum of each file as `stored`, and of its content
#           `gunzipped`, by which a copy that was compressed anew passes too
# archives  what `mirrors` serve in place of the files: the download, then any archive inside it
# images    the number of training and test images; all count as training where there is no
#           official test set. With `classes` and `shape`, it lets a run be costed beforehand.

mnist:
  title: MNIST
  reader: idx
  images: [60000, 10000]
  classes: 10
  shape: [28, 28, 1]
  download_mb: 12
  mirrors:
    - https://ossci-datasets.s3.amazonaws.com/mnist/
    - https://storage.googleapis.com/cvdf-datasets/mnist/
  files:
    train-images-idx3-ubyte.gz:
      stored: sha256:440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609
      gunzipped: sha256:ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db
    train-labels-idx1-ubyte.gz:
      stored: sha256:3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c
      gunzipped: sha256:65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5
    t10k-images-idx3-ubyte.gz:
      stored: sha256:8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6
      gunzipped: sha256:0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7
    t10k-labels-idx1-ubyte.gz:
      stored: sha256:f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6
      gunzipped: sha256:ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2

fashion_mnist:
  title: Fashion-MNIST
  reader: idx
  images: [60000, 10000]
  classes: 10
  class_names: &garments
    [T-shirt/top, Trouser, Pullover, Dress, Coat, Sandal, Shirt, Sneaker, Bag, Ankle boot]
  shape: [28, 28, 1]
  download_mb: 31
  mirrors:
    - https://storage.googleapis.com/tensorflow/tf-keras-datasets/
    - http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/
  files:
    train-images-idx3-ubyte.gz:
      stored: sha256:3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84
      gunzipped: sha256:c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888
    train-labels-idx1-ubyte.gz:
      stored: sha256:a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845
      gunzipped: sha256:bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9
    t10k-images-idx3-ubyte.gz:
      stored: sha256:346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073
      gunzipped: sha256:5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b
    t10k-labels-idx1-ubyte.gz:
      stored: sha256:67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5
      gunzipped: sha256:0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34

caltech101:
  title: Caltech-101
  reader: folders
  images: [9144, 0]
  classes: 102
  shape: [300, 300, 3]  # Typical: sizes vary, so `resize` is required.
  download_mb: 138
  mirrors:
    - https://data.caltech.edu/records/mzrjq-6wc02/files/
  archives:
    caltech-101.zip: sha256:331234750fc7f77520e50d9565e8b6907b03565e30320da1401130db08c61f91
    101_ObjectCategories.tar.gz: sha256:af6ece2f339791ca20f855943d8b55dd60892c0a25105fcd631ee3d6430f9926
  files:
    101_ObjectCategories:  # A folder: see `checksum` in stretchnet/datasets/verify.py.
      stored: sha256:951b982f7e4f4cf1bd67e90fc3a7a408ce82cfecdd44e9f36d8de7b073f441ee

cifar10:
  title: CIFAR-10
  reader: cifar10
  images: [50000, 10000]
  classes: 10
  class_names: [airplane, automobile, bird, cat, deer, dog, frog, horse, ship, truck]
  shape: [32, 32, 3]
  download_mb: 171
  unpacked_mb: 185
  mirrors:
    - https://www.cs.toronto.edu/~kriz/
  archives:
    cifar-10-binary.tar.gz: sha256:c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd
  files:  # The SHA-1s are those that MXNet lists.
    cifar-10-batches-bin/data_batch_1.bin:
      stored: sha1:aadd24acce27caa71bf4b10992e9e7b2d74c2540
    cifar-10-batches-bin/data_batch_2.bin:
      stored: sha1:c0ba65cce70568cd57b4e03e9ac8d2a5367c1795
    cifar-10-batches-bin/data_batch_3.bin:
      stored: sha1:1dd00a74ab1d17a6e7d73e185b69dbf31242f295
    cifar-10-batches-bin/data_batch_4.bin:
      stored: sha1:aab85764eb3584312d3c7f65fd2fd016e36a258e
    cifar-10-batches-bin/data_batch_5.bin:
      stored: sha1:26e2849e66a845b7f1e4614ae70f4889ae604628
    cifar-10-batches-bin/test_batch.bin:
      stored: sha1:67eb016db431130d61cd03c7ad570b013799c88c

stl10:
  title: STL-10
  reader: stl10
  images: [5000, 8000]
  classes: 10
  shape: [96, 96, 3]
  download_mb: 2641
  unpacked_mb: 360
  mirrors:
    - http://ai.stanford.edu/~acoates/stl10/
  archives:
    stl10_binary.tar.gz: sha256:f31fd99273a1acb8609c8db427cebb1de3f71de77758cdc0e22956e1289b9866
  files:
    stl10_binary/train_X.bin:
      stored: md5:918c2871b30a85fa023e0c44e0bee87f
    stl10_binary/train_y.bin:
      stored: md5:5a34089d4802c674881badbb80307741
    stl10_binary/test_X.bin:
      stored: md5:7f263ba9f9e0b06b93213547f721ac82
    stl10_binary/test_y.bin:
      stored: md5:36f9794fa4beb8a2c72628de14fa638e
    stl10_binary/fold_indices.txt:
      stored: md5:4bbf8cd098ab9f87fe03fbcb37c06b28
    stl10_binary/class_names.txt:
      stored: md5:6de44d022411c4d5cda4673b7f147c3f

norb:
  title: small NORB
  reader: norb
  images: [24300, 24300]
  classes: 5
  class_names: [animal, human, airplane, truck, car]
  shape: [96, 96, 2]
  download_mb: 270
  mirrors:
    - https://cs.nyu.edu/~ylclab/data/norb-v1.0-small/
  files:
    smallnorb-5x46789x9x18x6x2x96x96-training-dat.mat.gz:
      stored: sha256:5ffd6272a07d32695ee1082a26a41a93a37aab8c28da047f8c34ed348d214873
      gunzipped: md5:8138a0902307b32dfa0025a36dfa45ec
    smallnorb-5x46789x9x18x6x2x96x96-training-cat.mat.gz:
      stored: sha256:2784e542c1922060691090952b6cd6278879a216c90f81476f0f00256d42cdaa
      gunzipped: md5:fd5120d3f770ad57ebe620eb61a0b633
    smallnorb-5x46789x9x18x6x2x96x96-training-info.mat.gz:
      stored: sha256:de7eb932ebe7a4ee16217fead60660d0eb3d23632c2f4d1c51f88c501c17bf32
      gunzipped: md5:19faee774120001fc7e17980d6960451
    smallnorb-5x01235x9x18x6x2x96x96-testing-dat.mat.gz:
      stored: sha256:cf7104eed3e51174d2f65b66d1e5878b9da233b886f161b0d88f4510ba2c7474
      gunzipped: md5:e9920b7f7b2869a8f1a12e945b2c166c
    smallnorb-5x01235x9x18x6x2x96x96-testing-cat.mat.gz:
      stored: sha256:ecaf6d5bb8c3bc5eab9cf0258f6d2198dd474e016e374836fc097f2e5ff509ff
      gunzipped: md5:fd5120d3f770ad57ebe620eb61a0b633
    smallnorb-5x01235x9x18x6x2x96x96-testing-info.mat.gz:
      stored: sha256:16adf314226327ee006d1a44db8cfef52773c06c829951d5653a9f6f310248a2
      gunzipped: md5:7c5b871cc69dcadec1bf6a18141f5edc

mnist_sample:
  title: MNIST sample
  embedded: true
  reader: idx
  images: [2000, 1000]
  classes: 10
  shape: [28, 28, 1]
  files:
    train-images-idx3-ubyte.gz:
      stored: sha256:e2bb572615c43a329273c8a92711fb505df2ca8b91c23d9b783b90ab5b5517d9
    train-labels-idx1-ubyte.gz:
      stored: sha256:a13c4aa17d36294bd089bdb172e5bb1b5133698ca83db11661434ae2acbe040e
    t10k-images-idx3-ubyte.gz:
      stored: sha256:076ba9ac3999e9007326665dfb57b70e55a09e73105b400f0286cf84292a94c1
    t10k-labels-idx1-ubyte.gz:
      stored: sha256:fd3826397e6e0684a3513aa8cdcfd56cd2713a676525e8e1988e03cd1634d950

fashion_mnist_sample:
  title: Fashion-MNIST sample
  embedded: true
  reader: idx
  images: [2000, 1000]
  classes: 10
  class_names: *garments
  shape: [28, 28, 1]
  files:
    train-images-idx3-ubyte.gz:
      stored: sha256:a621bf1e8b6a0560cc9be9750941ccb65fd2270752c1ae1811033e54f4532d2b
    train-labels-idx1-ubyte.gz:
      stored: sha256:b7924d7dc5bfaf3bfb9acef587d827f467d975398533c66898eed3b6d55e10fe
    t10k-images-idx3-ubyte.gz:
      stored: sha256:1d883f3966f98d7fc5011e0ff22f6e190d3b994ad0583bfd53c4b120eb39f754
    t10k-labels-idx1-ubyte.gz:
      stored: sha256:4f81dd80fbbee90c38545ee999e120b1c191bf127f0aa516f21ef7e023d316a9
