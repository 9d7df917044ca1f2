import tensorflow as tf

FEATURES = {"p": tf.io.FixedLenFeature([3], tf.float32), "y": tf.io.FixedLenFeature([1], tf.int64)}
