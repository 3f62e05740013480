package io.nvmeof.benchmarks;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import java.io.IOException;
import java.nio.file.Path;

/** A disk whose clusters are spread evenly over ten qcow2 images, which QEMU's tools stack up. */
final class Qcow2Chain {
    private static final int IMAGES = 10;
    private static final int CLUSTER_BYTES = 64 * 1024;

    private Qcow2Chain() {}

    static BlockDevice open(int mebibytes) throws IOException {
        Path image = Disk.newImagePath();
        ImageOptions options = Disk.options("qcow2", mebibytes);
        Disk.fill(Images.open(image, options), 0, CLUSTER_BYTES, CLUSTER_BYTES).close();
        for (int layer = 1; layer < IMAGES; layer++) {
            Path below = image;
            image = Disk.newImagePath();
            Process qemu = new ProcessBuilder(
                            "qemu-img", "create", "-qf", "qcow2", "-F", "qcow2", "-b", "" + below, "" + image)
                    .inheritIO()
                    .start();
            if (qemu.onExit().join().exitValue() != 0) {
                throw new IOException("qemu-img has failed");
            }
            Disk.fill(Images.open(image, options), layer * CLUSTER_BYTES, CLUSTER_BYTES, IMAGES * CLUSTER_BYTES)
                    .close();
        }
        return Images.open(image, options);
    }
}
