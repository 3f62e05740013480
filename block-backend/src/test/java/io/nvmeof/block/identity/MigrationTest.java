package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.system.FileFacts;
import io.nvmeof.block.system.OpenFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Images whose sidecars have version 1, which does not say that they are raw. */
final class MigrationTest {
    private static final UUID IDENTITY = UUID.fromString("6f1c2a9e-83b4-4d57-a0c1-52e97b3d48fa");
    private static final ImageOptions DEFAULTS = ImageOptions.defaults();

    @TempDir
    Path folder;

    @Test
    void theDiskStaysTheSameAndIsRawFromThenOn() throws Exception {
        Path image = releasedImage(new byte[8192]);
        try (BlockDevice device = Images.open(image, DEFAULTS)) {
            assertThat(device.identity()).isEqualTo(IDENTITY);
            assertThat(device.geometry().blockBytes()).isEqualTo(4096);
        }
        assertThat(Files.readString(Sidecars.identityOf(image))).contains("version = 2", "format = raw", "" + IDENTITY);
    }

    @Test
    void oneThatBeginsLikeAContainerIsAskedAboutOnce() throws Exception {
        Path image = releasedImage(Arrays.copyOf("QFI\373\0\0\0\3".getBytes(ISO_8859_1), 8192));
        String before = Files.readString(Sidecars.identityOf(image));
        assertThatThrownBy(() -> Images.open(image, DEFAULTS))
                .hasMessageContainingAll("may be a raw disk", "--format qcow2", "--format raw");
        assertThat(Sidecars.identityOf(image)).hasContent(before);

        Images.open(image, DEFAULTS.withFormat(ImageOptions.Format.RAW)).close();
        try (BlockDevice device = Images.open(image, DEFAULTS)) {
            assertThat(device.identity()).isEqualTo(IDENTITY);
        }
    }

    @Test
    void reservationsThatAMoveLeftBehindAreFound() throws Exception {
        Path image = releasedImage(new byte[8192]);
        Path sidecar = Sidecars.identityOf(image);
        String carried = sidecar.toUri() + "\n" + Files.readString(sidecar);
        assumeTrue(Files.getFileStore(image).supportsFileAttributeView("user"));
        Files.setAttribute(image, "user:nvmeof.v1", carried.getBytes(ISO_8859_1));
        Files.writeString(Sidecars.reservationsOf(image), "namespace " + IDENTITY);

        Path moved = Files.move(image, folder.resolve("moved.img"));
        assertThatThrownBy(() -> Images.open(moved, DEFAULTS))
                .hasMessageContainingAll("disk.img.reservations", "moved.img.reservations");
    }

    private Path releasedImage(byte[] content) throws Exception {
        Path image = Files.write(folder.resolve("disk.img"), content);
        try (OpenFile file = OpenFile.open(image, OpenFile.O_RDONLY)) {
            String fingerprint = Identities.fingerprint(FileFacts.of(file));
            String sidecar = SidecarTest.sample("version-1.nvmeof").replaceFirst("file = .*", "file = " + fingerprint);
            Files.writeString(Sidecars.identityOf(image), sidecar);
        }
        return image;
    }
}
