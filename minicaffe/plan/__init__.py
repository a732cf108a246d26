"""Pure passes from layers' traits to a plan: fuse them into steps, lay blobs out, place them.

None needs a device or names a layer class, and all take and return plain values.
"""
