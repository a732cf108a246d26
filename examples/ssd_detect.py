"""Runs an SSD detector and draws its boxes: a replacement for `cv2.dnn.readNetFromCaffe`."""

import argparse

import cv2

import minicaffe

parser = argparse.ArgumentParser(description=__doc__)
for name in ("model", "weights", "image", "output"):
    parser.add_argument(name)
parser.add_argument("--mean", type=float, nargs=3, default=[104, 177, 123], help="blue, green, red")
parser.add_argument("--scale", type=float, default=1, help="applied after the mean")
parser.add_argument("--threshold", type=float, default=0.5)
flags = parser.parse_args()

image = cv2.imread(flags.image)
if image is None:
    parser.error(f"{flags.image} is not an image that OpenCV can read")

net = minicaffe.Net(flags.model, flags.weights, minicaffe.TEST)  # was cv2.dnn.readNetFromCaffe
data = net.blobs[net.inputs[0]]
blob = cv2.dnn.blobFromImage(image, flags.scale, (data.width, data.height), flags.mean)
data.reshape(blob.shape)
data.data[...] = blob  # was net.setInput(blob)
detections = net.forward()[net.outputs[0]]  # was net.forward()

height, width = image.shape[:2]
for _, label, score, *box in detections[0, 0]:
    if score >= flags.threshold:
        left, top, right, bottom = (round(at * size) for at, size in zip(box, [width, height] * 2))
        print(f"class {label:.0f}, score {score:.2f}, from ({left}, {top}) to ({right}, {bottom})")
        cv2.rectangle(image, (left, top), (right, bottom), (0, 255, 0), 2)
        cv2.putText(
            image, f"{label:.0f}: {score:.2f}", (left + 4, top + 18), 0, 0.6, (0, 255, 0), 2
        )
if not cv2.imwrite(flags.output, image):
    parser.error(f"cannot write {flags.output}")
