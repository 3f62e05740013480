package io.nvmeof.block.identity;

import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.block.CapturedLog;
import io.nvmeof.block.Driver;
import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import io.nvmeof.block.system.FileFacts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which disk an image is, after the things that people do to files. */
final class IdentityTest {
    private record Disk(UUID identity, int blockBytes) {}

    private static final ImageOptions CREATE = ImageOptions.defaults().withSizeBytes(8192);

    @TempDir
    Path folder;

    private Path image;
    private Disk original;

    @BeforeEach
    void create() throws IOException {
        image = folder.resolve("disk.img");
        original = serve(image, CREATE.withBlockBytes(4096));
    }

    private static Disk serve(Path path, ImageOptions options) throws IOException {
        try (BlockDevice device = Images.open(path, options)) {
            return new Disk(device.identity(), device.geometry().blockBytes());
        }
    }

    private static Disk serve(Path path) throws IOException {
        return serve(path, ImageOptions.defaults());
    }

    private static Path sidecar(Path path) {
        return Path.of(path + ".nvmeof");
    }

    private void assumeExtendedAttributes() throws IOException {
        Path probe = Files.createFile(folder.resolve("probe"));
        try {
            Files.setAttribute(probe, "user:probe", new byte[1]);
        } catch (IOException e) {
            assumeTrue(false, "the temporary folder has no extended attributes");
        }
    }

    private void assertNewAndStable(Path path, int blockBytes) throws IOException {
        Disk disk = serve(path);
        assertThat(disk.identity()).isNotEqualTo(original.identity());
        assertThat(disk.blockBytes()).isEqualTo(blockBytes);
        assertThat(serve(path)).isEqualTo(disk);
    }

    @Test
    void survivesWritesRestartsAndAChangeOfBackEnd() throws IOException {
        try (BlockDevice device = Images.open(image, CREATE)) {
            new Driver(device).write(0, Driver.pattern(4096, 1));
        }
        assertThat(serve(image, CREATE.withBackend(ImageOptions.Backend.MAPPED)))
                .isEqualTo(original);
        assertThat(serve(image, CREATE.withReadOnly(true))).isEqualTo(original);
        assertThat(original.blockBytes()).isEqualTo(4096);
    }

    @Test
    void aSymbolicLinkIsWhateverItPointsAt() throws IOException {
        Path link = Files.createSymbolicLink(folder.resolve("link"), image);
        assertThat(serve(link)).isEqualTo(original);
        Files.delete(link);
        Files.createSymbolicLink(link, Files.write(folder.resolve("other"), new byte[8192]));
        assertNewAndStable(link, 512);
    }

    @Test
    void survivesAMoveWithItsSidecar() throws IOException {
        Path moved =
                Files.move(image, Files.createDirectory(folder.resolve("sub")).resolve("moved"));
        Files.move(sidecar(image), sidecar(moved));
        assertThat(serve(moved)).isEqualTo(original);
    }

    @Test
    void followsTheFileThroughHardLinksAndASwapOfNames() throws IOException {
        assumeExtendedAttributes();
        assertThat(serve(Files.createLink(folder.resolve("hard"), image))).isEqualTo(original);
        Path other = folder.resolve("other");
        Disk second = serve(other, CREATE);
        Path spare = Files.move(image, folder.resolve("spare"));
        Files.move(other, image);
        Files.move(spare, other);
        assertThat(serve(image)).isEqualTo(second);
        assertThat(serve(other)).isEqualTo(original);
    }

    @Test
    void aRecreatedImageIsANewDisk() throws IOException {
        Files.delete(image);
        Files.write(image, new byte[8192]);
        assertNewAndStable(image, 4096);

        Disk previous = serve(image);
        Files.delete(image);
        Disk created = serve(image, CREATE);
        assertThat(created.identity()).isNotIn(original.identity(), previous.identity());
        assertThat(created.blockBytes()).isEqualTo(512);
    }

    @Test
    void aCopyWithItsSidecarIsANewDiskWithTheSameBlocks() throws IOException {
        Path copy = Files.copy(image, folder.resolve("copy"));
        Files.copy(sidecar(image), sidecar(copy));
        try (CapturedLog log = new CapturedLog()) {
            assertNewAndStable(copy, 4096);
            assertThat(log.lines()).singleElement().asString().contains("copy", "new disk");
        }
        assertThat(serve(image)).isEqualTo(original);
    }

    @Test
    void aCopyAloneIsANewDisk() throws IOException {
        assertNewAndStable(Files.copy(image, folder.resolve("plain")), 512);
        assumeExtendedAttributes();
        Path archived = Files.copy(image, folder.resolve("archived"), COPY_ATTRIBUTES);
        assertNewAndStable(archived, 4096);
        assertNewAndStable(Files.move(archived, image, REPLACE_EXISTING), 4096);
    }

    @Test
    void deletingTheSidecarMakesANewDisk() throws IOException {
        Files.delete(sidecar(image));
        Disk renewed = serve(image, CREATE.withBlockBytes(512));
        assertThat(renewed.identity()).isNotEqualTo(original.identity());
        assertThat(serve(image)).isEqualTo(renewed);
    }

    @Test
    void anEditedSidecarIsObeyed() throws IOException {
        UUID chosen = UUID.randomUUID();
        String text =
                Files.readString(sidecar(image)).replace(original.identity().toString(), chosen.toString());
        Files.writeString(sidecar(image), text);
        assertThat(serve(image)).isEqualTo(new Disk(chosen, 4096));
    }

    @Test
    void isDerivedWhereNothingCanBeStored() throws IOException {
        // No room for the suffix stops the sidecar even for root.
        Path first = Files.write(folder.resolve("a".repeat(254)), new byte[8192]);
        Path second = Files.write(folder.resolve("b".repeat(254)), new byte[8192]);
        ImageOptions readOnly = CREATE.withReadOnly(true);
        Disk disk = serve(first, readOnly);

        assertThat(serve(first)).isEqualTo(disk);
        assertThat(serve(second, readOnly).identity()).isNotEqualTo(disk.identity());
        assertThat(serve(second, readOnly.withBlockBytes(4096)).identity())
                .isNotEqualTo(serve(second).identity());
        assertThat(folder).isDirectoryNotContaining("glob:**.tmp");
    }

    @Test
    void theFingerprintRecipeIsFixed() {
        // The MD5 of "file 12 34 56 78", with the version and variant bits of a name-based UUID.
        assertThat(Identities.fingerprint(new FileFacts(12, 34, 56, 78))).isEqualTo("57c8e9cc42c73eebbfc1aadd9509bb68");
    }

    @ParameterizedTest
    @CsvSource({
        "wwid, eui.0025, 0, wwid eui.0025",
        "device/wwid, naa.5000, 0, device/wwid naa.5000",
        "device/wwid, t10.card-reader, 1, ''",
        "dm/uuid, LVM-abc, 0, dm/uuid LVM-abc",
        "dm/uuid, CRYPT-PLAIN-swap, 0, ''",
        "serial, '', 0, ''"
    })
    void onlyNamesThatBelongToTheDiskLast(String attribute, String value, String removable, String expected)
            throws IOException {
        Files.createDirectories(folder.resolve(attribute).getParent());
        Files.writeString(folder.resolve(attribute), value + "\n");
        Files.writeString(folder.resolve("removable"), removable + "\n");
        assertThat(DeviceFacts.lastingName(folder)).isEqualTo(expected);
    }
}
