"""A stand-in for the Caffe reader of OpenCV 4's `cv2.dnn`."""
