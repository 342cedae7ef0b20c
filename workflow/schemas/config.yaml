# The keys of config.yaml and of the presets. config.yaml is laid over the preset, key by key;
# lists are replaced whole.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false

$defs:
  count: &count {type: integer, minimum: 1}
  positive: &positive {type: number, exclusiveMinimum: 0}
  name: &name {type: string, pattern: '^[A-Za-z][A-Za-z0-9_+]*$'}
  names: &names {type: array, items: *name}
  grid: &grid {type: array, items: *positive, minItems: 1}
  table: &table {type: object, propertyNames: *name, default: {}}
  entry: &entry {type: object, additionalProperties: false}

properties:
  preset:
    description: Which file of workflow/presets to run. Results go to results/PRESET.
    type: string
    enum: [sample, paper]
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
  iterations: {<<: *count, description: Replaces `iterations` in every convolutional experiment.}
  c_grid: {<<: *grid, description: Replaces `c_grid` in every classifier.}
  memory_mb:
    <<: *count
    description: What running jobs may take together. By default, 90% of the machine's memory.
  batch_size:
    <<: *count
    description: Images in one pass through a network. It affects speed and memory, not results.
    default: 48

  datasets:
    <<: *table
    description: A source with its preprocessing and its protocol.
    additionalProperties:
      <<: *entry
      required: [source, split]
      properties:
        source: {<<: *name, description: A key of workflow/resources/sources.yaml.}
        preprocess:
          <<: *entry
          description: Colour becomes grey and values run from 0 to 1; then these steps follow.
          default: {}
          properties:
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
          required: [validation_per_class]
          properties:
            train_per_class: {<<: *count, description: "Training images. By default, all."}
            validation_per_class:
              <<: *count
              description: Training images held out to choose C. In NORB, rounded up to whole toys.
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

  filters:
    <<: *table
    description: Where the matrix A comes from. The keys from `units` on are the RBM's.
    additionalProperties:
      <<: *entry
      required: [method]
      properties:
        method: {description: How to get A., type: string, enum: [rbm, identity]}
        centre:
          description: Subtract the mean training image before the exact kernel.
          type: boolean
          default: false
        units: {<<: *count, description: "Hidden units: the M of stretching.", default: 64}
        visible:
          description: Binary units take inputs from 0 to 1. Gaussian ones take them standardised.
          type: string
          enum: [binary, gaussian]
          default: gaussian
        patches:
          <<: *count
          description: Patches to train on, for a convolutional network.
          default: 100000
        epochs: {<<: *count, description: Passes over the data., default: 10}
        learning_rate: {<<: *positive, description: The step of CD-1., default: 0.01}
        momentum:
          description: The share of each step that carries over to the next.
          type: number
          minimum: 0
          exclusiveMaximum: 1
          default: 0.9
        weight_decay:
          description: The penalty on squared weights.
          type: number
          minimum: 0
          default: 0.0001
        minibatch: {<<: *count, description: Cases in one step., default: 100}

  classifiers:
    <<: *table
    description: What is fitted to a kernel.
    additionalProperties:
      <<: *entry
      required: [method, scheme, c_grid]
      properties:
        method: {description: The loss., type: string, enum: [svm, ridge]}
        scheme:
          description: One against one needs memory for only one pair of classes at a time.
          type: string
          enum: [one_vs_rest, one_vs_one]
        c_grid:
          <<: *grid
          description: Values of C, for a kernel with a mean diagonal of 1. Ridge's penalty is 1/C.
        max_steps:
          <<: *count
          description: Steps after which the SVM stops, and reports that it did not converge.
          maximum: 2000000000
          default: 1000000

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
        draws: {<<: *count, description: "Repeats, each with its own split and weights.", default: 1}
        iterations: {<<: *count, description: "Shards to average: T.", default: 1}
        curve:
          description: Smaller values of T to score as well, with the C that was chosen at the full T.
          type: array
          items: *count
          default: []

  figures:
    <<: *table
    description: Each is a target, drawn from records.
    additionalProperties:
      <<: *entry
      required: [kind, title]
      properties:
        kind:
          description: Test score against T, validation score against C, or ours beside the papers'.
          type: string
          enum: [iterations, validation, comparison]
        title: {description: The figure's heading., type: string}
        experiments: {<<: *names, description: "The experiments to show. By default, all."}

  targets:
    <<: *table
    description: Further targets, each a list of experiments and figures.
    additionalProperties: *names
