# The keys of config.yaml and of the presets. config.yaml is laid over the preset, key by key;
# lists are replaced whole.
# `implied` is a default that records leave unsaid, so that a new key changes no earlier record.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false

$defs:
  count: &count {type: integer, minimum: 1}
  positive: &positive {type: number, exclusiveMinimum: 0}
  name: &name {type: string, pattern: '^[A-Za-z][A-Za-z0-9_+]*$'}
  names: &names {type: array, items: *name}
  # Names, in which * stands for any text.
  patterns: &patterns {type: array, items: {type: string}}
  grid: &grid {type: array, items: *positive, minItems: 1}
  table: &table {type: object, propertyNames: *name, default: {}}
  entry: &entry {type: object, additionalProperties: false}

properties:
  preset:
    description: Which file of workflow/presets to run. Results go to results/PRESET.
    type: string
    enum: [sample, paper, empty]
    default: sample
  data_dir:
    description: The folder that holds data sets, and that missing ones are downloaded to.
    type: string
    minLength: 1
    default: data
  accept_unverified:
    <<: *names
    description: Sources to use although their content is not the publisher's.
    default: []
  mirrors:
    <<: *table
    description: Addresses to use in place of a source's own. An empty list forbids downloading it.
    additionalProperties: {type: array, items: {type: string, pattern: '^https?://'}}
  seed:
    description: The root of all randomness.
    type: integer
    minimum: 0
    default: 0
  draws: {<<: *count, description: Replaces `draws` in every experiment.}
  iterations: {<<: *count, description: Replaces `iterations` in every stretched experiment.}
  c_grid: {<<: *grid, description: Replaces `c_grid` wherever C is chosen.}
  memory_mb:
    <<: *count
    description: What running jobs may take together. By default, 90% of the machine's memory.
  batch_size:
    <<: *count
    description: Images in one pass through a network. It affects speed and memory, not results.
    default: 48
  keep_features:
    description: Keep the training images' features in each shard, as a model file needs them.
    type: boolean
    implied: false

  datasets:
    <<: *table
    description: A source, or your own images, with their preprocessing and protocol.
    additionalProperties:
      <<: *entry
      properties:
        source: {<<: *name, description: A key of workflow/resources/sources.yaml.}
        path:
          description: In place of a source, a folder of class folders or a table of `path,label`.
          type: string
          minLength: 1
        skip_unreadable:
          description: With `path`, leave out images that cannot be read, and do not stop.
          type: boolean
          implied: false
        preprocess:
          <<: *entry
          description: Values run from 0 to 1; then these steps follow.
          default: {}
          properties:
            colour:
              description: Keep colour. By default it is kept with `path`, and a source turns grey.
              type: boolean
            resize:
              <<: *count
              description: >-
                Scale the longer side to this, keeping the aspect. After the other steps, the
                shorter side is padded centrally with zeros.
            standardise:
              description: Subtract each image's mean and divide by its standard deviation.
              type: boolean
              default: false
            normalise:
              description: Normalise local contrast with c = 1, losing 4 pixels at each edge.
              type: boolean
              default: false
        split:
          <<: *entry
          description: How each draw divides the images.
          default: {}
          properties:
            test_parts:
              description: >-
                With `path` and no test set, deal the images into this many parts, and let each draw
                test on the next. With 0, nothing is tested.
              type: integer
              minimum: 0
              not: {const: 1}
              implied: 5
            train_per_class: {<<: *count, description: "Training images. By default, all."}
            validation_per_class:
              <<: *count
              description: >-
                Training images held out to choose C, in whole groups such as NORB's toys. A source
                needs it. With `path` it is an average, and by default a fifth.
            test_per_class: {<<: *count, description: "Test images at most. By default, all."}
            exclude:
              description: Classes to leave out.
              type: array
              items: {type: string}
              default: []
        metric:
          description: What chooses C and is reported first, plain accuracy or mean per-class recall.
          type: string
          enum: [accuracy, recall]
          default: accuracy

  networks:
    <<: *table
    description: A list of stages. The empty list is the exact kernel of Theorem 4.1.
    additionalProperties:
      type: array
      items:
        <<: *entry
        required: [maps, size]
        properties:
          maps: {<<: *count, description: "Output maps: the L of stretching."}
          size: {<<: *count, description: The side of a filter.}
          fan_in: {<<: *count, description: "Input maps that each output reads. By default, all."}
          tanh: {description: Squash before rectifying., type: boolean, default: false}
          rectifier:
            description: The positive part, the absolute value, or neither.
            type: string
            enum: [relu, abs, none]
            default: relu
          normalise: {description: Normalise local contrast., type: boolean, default: true}
          normalise_at:
            description: Where normalisation comes in the stage.
            type: string
            enum: [before_rectifier, before_pooling, after_pooling]
            implied: before_pooling
          floor:
            <<: *positive
            description: >-
              The least divisor in normalisation, as a multiple of the image's mean sigma or, with
              `cells`, of the mean norm of a whitened patch.
            implied: 1
          border:
            description: Whether normalisation reweights its window at borders, or pads with zeros.
            type: string
            enum: [reweight, zero]
            default: reweight
          pooling:
            description: What each pooling window gives.
            type: string
            enum: [average, max]
            default: average
          pool_size: {<<: *count, description: The side of a pooling window., default: 1}
          pool_stride: {<<: *count, description: The step between pooling windows., default: 1}
          cells:
            <<: *count
            description: >-
              For `kmeans` filters, the pooling windows along a side. Such a stage takes only `maps`,
              `size`, `rank`, `threshold` and `floor` besides.
          rank: {<<: *count, description: "With `cells`, the principal axes kept of a patch.", implied: 128}
          threshold:
            description: With `cells`, the cosine with an atom below which a patch does not match it.
            type: number
            minimum: 0
            exclusiveMaximum: 1
            implied: 0

  filters:
    <<: *table
    description: The matrix A of a stretched network, or all the filters of an unstretched one.
    additionalProperties:
      <<: *entry
      required: [method]
      properties:
        method:
          description: >-
            To stretch: rbm, psd or identity. Otherwise: random; psd; rbm, whose later stages are
            random; or gabor, whose later stages take patches of their input as templates. For
            stages with `cells`: kmeans. With no stages, the peers: hog or scattering.
          type: string
          enum: [rbm, psd, identity, random, gabor, kmeans, hog, scattering]
        rounds:
          description: Rounds of k-means. With 0, the atoms are training patches.
          type: integer
          minimum: 0
          default: 5
        whiten: {description: "For kmeans, whiten the patches.", type: boolean, default: true}
        power: {<<: *positive, description: "For kmeans, the power of the last maps.", default: 0.5}
        mirror:
          description: For kmeans, add each image's features to those of its mirror image.
          type: boolean
          implied: false
        chroma:
          description: For kmeans, the share of an image's colour that the first stage sees.
          type: number
          minimum: 0
          implied: 1
        grid: {<<: *count, description: "A peer's cells along a side, roughly.", default: 5}
        scale:
          <<: *positive
          description: >-
            Random weights are uniform within this over the root of a unit's inputs. Gabor filters
            and templates get the norm that those have.
          default: 1
        bias_scale:
          description: Above 0, random filters have biases, uniform within this, which are refined too.
          type: number
          minimum: 0
          implied: 0
        sparsity: {<<: *positive, description: PSD's lambda., default: 0.1}
        step_size: {<<: *positive, description: PSD's first step as a share of a weight., default: 0.1}
        later_patches:
          <<: *count
          description: Patches that PSD trains on in each stage after the first.
          default: 50000
        centre:
          description: With no stages, subtract the training images' mean from A'x.
          type: boolean
          default: false
        rectify:
          description: With no stages, stretch the positive part of A'x.
          type: boolean
          implied: false
        biases:
          description: Keep the RBM's hidden biases, and stretch them with A.
          type: boolean
          implied: false
        later_weights:
          description: >-
            The random weights of later stages: normal, as in the paper; normal less each kernel's
            mean; uniform about zero; or uniform and positive.
          type: string
          enum: [normal, zero_mean, uniform, positive]
          implied: normal
        standardise:
          description: Standardise each output of a network over the training images, for a kernel.
          type: boolean
          implied: false
        units:
          <<: *count
          description: "Columns of A: the M of stretching. An unstretched stage has one for each map."
          default: 64
        visible:
          description: The RBM's binary units take inputs from 0 to 1. Gaussian ones take them standardised.
          type: string
          enum: [binary, gaussian]
          default: gaussian
        hidden:
          description: The RBM's hidden units, noisy rectified or binary.
          type: string
          enum: [relu, sigmoid]
          implied: relu
        input_scale:
          <<: *positive
          description: What the RBM's inputs are multiplied by, after any standardising.
          implied: 1
        later_units:
          description: The units of each further RBM in a deep belief network.
          type: array
          items: *count
          implied: []
        patches:
          <<: *count
          description: Patches that the first stage trains on, or with kmeans each. PSD sees each once.
          default: 100000
        epochs: {<<: *count, description: The RBM's passes over the data., default: 10}
        learning_rate: {<<: *positive, description: The step of CD-1., default: 0.01}
        largest_step:
          <<: *positive
          description: >-
            A limit on the norm of the RBM's step. It keeps images that are mostly blank, whose few
            other patches are then huge, from making it diverge.
        momentum:
          description: The share of each of the RBM's steps that carries over to the next.
          type: number
          minimum: 0
          exclusiveMaximum: 1
          default: 0.9
        weight_decay:
          description: The RBM's penalty on squared weights.
          type: number
          minimum: 0
          default: 0.0001
        minibatch: {<<: *count, description: Cases in one step., default: 100}

  classifiers:
    <<: *table
    description: What is fitted to a network's output.
    additionalProperties:
      <<: *entry
      required: [method, c_grid]
      properties:
        method:
          description: >-
            svm and ridge take a kernel. Multinomial logistic regression is for unstretched networks.
            linear_svm is for a network with no stages, unstretched or of a finite `width`.
          type: string
          enum: [svm, ridge, logistic, linear_svm]
        centre:
          description: For a kernel, first move the origin to the mean of the training images.
          type: boolean
          implied: false
        unit_diagonal:
          description: For a kernel, next scale each image's features to a norm of 1.
          type: boolean
          implied: false
        last_layer:
          description: For a kernel, end with an infinite random ReLU layer, or with none.
          type: string
          enum: [arc_cosine, linear]
          implied: arc_cosine
        balanced:
          description: For a kernel, give each class the same total weight in the loss.
          type: boolean
          implied: false
        leave_one_out:
          description: >-
            For one_vs_rest ridge, choose C by leaving out each training image in turn. It ignores
            groups.
          type: boolean
          implied: false
        weigh_validation:
          description: >-
            Score validation images by plain accuracy, with each class weighted by its size in the
            test set.
          type: boolean
          implied: false
        pyramid_words:
          <<: *count
          description: Use the pyramid match kernel with this many words, on an unstretched network.
        hidden_units: {<<: *count, description: Put a tanh layer before a refined logistic regression.}
        scheme:
          description: One against one needs memory for only one pair of classes at a time.
          type: string
          enum: [one_vs_rest, one_vs_one]
          default: one_vs_rest
        c_grid:
          <<: *grid
          description: Values of C, for a kernel with a mean diagonal of 1. The penalty is 1/C.
        max_steps:
          <<: *count
          description: Steps after which a solver stops, and reports that it did not converge.
          maximum: 2000000000
          default: 1000000

  refinements:
    <<: *table
    description: How a whole network is trained on labels.
    additionalProperties:
      <<: *entry
      properties:
        epochs: {<<: *count, description: The most epochs. A run that needs more is reduced., default: 15}
        patience:
          <<: *count
          description: Stop this many epochs after the best one on validation, not counting the start.
          default: 3
        refit_epochs:
          description: Further epochs from the best model, with the validation images included.
          type: integer
          minimum: 0
          default: 0
        minibatch: {<<: *count, description: Images in one step., default: 16}
        learning_rate: {<<: *positive, description: The step for filters and gains., default: 0.01}
        largest_step:
          <<: *positive
          description: >-
            The most that one minibatch moves a bank or its gains, as a share of their norm.
            Gradients differ in scale by orders of magnitude between architectures.
          default: 0.02
        recentre:
          description: >-
            Centre and scale the classifier's input by each minibatch's own statistics. The final
            model uses their running averages.
          type: boolean
          implied: false
        classifier_rate: {<<: *positive, description: The step for the classifier., default: 1}
        momentum:
          description: The share of each step that carries over to the next.
          type: number
          minimum: 0
          exclusiveMaximum: 1
          default: 0.9
        decay:
          <<: *positive
          description: What both steps are multiplied by after each epoch.
          maximum: 1
          default: 0.9

  experiments:
    <<: *table
    description: Each is a target and ends in a record. Those with the same network share shards.
    additionalProperties:
      <<: *entry
      required: [dataset, network, filters, classifier]
      properties:
        dataset: {<<: *name, description: A key of `datasets`.}
        network: {<<: *name, description: A key of `networks`.}
        filters: {<<: *name, description: A key of `filters`.}
        classifier: {<<: *name, description: A key of `classifiers`.}
        stretch:
          description: Whether to stretch the filters, or use one set of them as it is.
          type: boolean
          default: true
        refinement: {<<: *name, description: "A key of `refinements`, for an unstretched network."}
        draws: {<<: *count, description: "Repeats, each with its own split and weights.", default: 1}
        iterations: {<<: *count, description: "Shards to average: T.", default: 1}
        curve:
          description: Smaller values of T to score as well, with the C that was chosen at the full T.
          type: array
          items: *count
          default: []
        folds:
          description: >-
            Subsets of the training images to fit and score a kernel's classifier on as well: the
            data set's official folds, or else random fifths.
          type: integer
          minimum: 0
          implied: 0
        blocks:
          description: >-
            Deal the images into this many blocks, and keep the kernel on disk. With `scheme:
            one_vs_one`, no job then holds it whole. Aim for 10,000 training images a block.
          type: integer
          minimum: 1
          implied: 1
        width: {<<: *count, description: "With no stages, stretch to this finite L."}
        activation:
          description: The f of equation 2, for a finite `width` or for A itself.
          type: string
          enum: [relu, abs, sigmoid, tanh, step, linear]
          implied: relu

  searches:
    <<: *table
    description: Each is a target that tries values of one setting, on validation images alone.
    additionalProperties:
      <<: *entry
      required: [experiment, setting, values]
      properties:
        experiment: {<<: *name, description: The experiment to vary.}
        setting: &setting
          description: >-
            Such as `filters.sparsity`, `filters` or `iterations`. A key of `network` is set in
            every stage.
          type: string
          pattern: '^((dataset|network|filters|classifier|refinement)(\.\w+)*|iterations|width|activation|blocks)$'
        values: {description: The values to try. The others are compared with the first., type: array, items: {type: string}, minItems: 1}
        held:
          description: Other settings to change for all values, such as fewer epochs.
          type: object
          propertyNames: *setting
          additionalProperties: {type: string}
          default: {}
        draws: {<<: *count, description: Draws for each value., default: 1}

  figures:
    <<: *table
    description: Each is a target, drawn from records.
    additionalProperties:
      <<: *entry
      required: [kind, title]
      properties:
        kind:
          description: >-
            From `experiments`: scores against T (iterations), L (widths), C (validation) or time
            (cost, or for each data set frontier), or beside the papers' (comparison);
            the 2009 paper's Table 1 (table1, scatter);
            error against training size; the course of refinement; optimal stimuli; one stage's
            maps; examples of the data; or the architecture. From `pairs`: differences. From
            `searches`: searches. From nothing: stretched vectors, theorems, and their bound.
          type: string
          enum:
            [iterations, widths, validation, cost, frontier, comparison, table1, scatter, training_size,
             refinement, stimuli, stage, examples, architecture, differences, searches, vectors,
             theorems, bound]
        title: {description: The figure's heading., type: string}
        experiments: {<<: *patterns, description: The experiments to show., default: []}
        searches: {<<: *patterns, description: The searches to show., default: []}
        pairs:
          description: For each change, the experiments without it and with it.
          type: object
          additionalProperties: {<<: *names, minItems: 2, maxItems: 2}
          default: {}

  targets:
    <<: *table
    description: Further targets, each a list of experiments, searches, figures and earlier targets.
    additionalProperties: *patterns
