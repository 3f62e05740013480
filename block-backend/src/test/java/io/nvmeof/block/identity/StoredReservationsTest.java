package io.nvmeof.block.identity;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nvmeof.block.ImageOptions;
import io.nvmeof.block.Images;
import io.nvmeof.block.api.BlockDevice;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A disk that keeps its identity keeps its reservations, and only those who may read it read them. */
final class StoredReservationsTest {
    private static final ImageOptions DEFAULTS = ImageOptions.defaults();
    private static final ImageOptions READ_ONLY = DEFAULTS.withReadOnly(true);

    @TempDir
    Path folder;

    private Path image;
    private UUID identity;
    private byte[] state;

    @BeforeEach
    void create() throws IOException {
        image = folder.resolve("disk.img");
        try (BlockDevice device = Images.open(image, DEFAULTS.withSizeBytes(8192))) {
            identity = device.identity();
            state = ("namespace " + identity).getBytes(UTF_8);
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aMoveThatLeavesThemBehindIsRefusedUntilTheyFollow(boolean withSidecar) throws IOException {
        assumeTrue(withSidecar || Files.getFileStore(image).supportsFileAttributeView("user"));
        reserve();
        Path moved = Files.move(image, folder.resolve("moved.img"));
        if (withSidecar) {
            Files.move(Sidecars.identityOf(image), Sidecars.identityOf(moved));
        }
        assertLeftBehind(moved, DEFAULTS);
        assertLeftBehind(moved, READ_ONLY);

        Files.move(Sidecars.reservationsOf(image), Sidecars.reservationsOf(moved));
        assertThat(stateOf(moved, DEFAULTS)).isEqualTo(state);
    }

    @Test
    void aHardLinkDoesNotGetRoundThem() throws IOException {
        assumeTrue(Files.getFileStore(image).supportsFileAttributeView("user"));
        Path link = Files.createLink(folder.resolve("link.img"), image);
        assertThat(stateOf(link, DEFAULTS)).isNull();
        reserve();
        assertLeftBehind(link, DEFAULTS);
        Files.copy(Sidecars.reservationsOf(image), Sidecars.reservationsOf(link));
        assertLeftBehind(link, DEFAULTS);
    }

    @Test
    void aCopyNeedsThemOnlyIfItIsShownAsTheSameDisk() throws IOException {
        reserve();
        Path copy = Files.copy(image, folder.resolve("copy.img"));
        Files.copy(Sidecars.identityOf(image), Sidecars.identityOf(copy));
        assertLeftBehind(copy, DEFAULTS.withIdentity(identity));
        assertThat(stateOf(copy, DEFAULTS)).isNull();
    }

    @Test
    void theUserCanGiveThemUp() throws IOException {
        reserve();
        Files.delete(Sidecars.reservationsOf(image));
        assertThat(stateOf(image, DEFAULTS)).isNull();

        reserve();
        Files.delete(Sidecars.reservationsOf(image));
        Path moved = Files.move(image, folder.resolve("moved.img"));
        Files.move(Sidecars.identityOf(image), Sidecars.identityOf(moved));
        assertLeftBehind(moved, DEFAULTS);
        Files.writeString(Sidecars.reservationsOf(moved), "none\n");
        assertThat(stateOf(moved, DEFAULTS)).isNull();
    }

    @Test
    void onceTheyAreDroppedTheImageMovesFreely() throws IOException {
        try (BlockDevice device = Images.open(image, DEFAULTS)) {
            device.reservations().write(state);
            device.reservations().delete();
        }
        Path moved = Files.move(image, folder.resolve("moved.img"));
        Files.move(Sidecars.identityOf(image), Sidecars.identityOf(moved));
        assertThat(stateOf(moved, DEFAULTS)).isNull();
    }

    @Test
    void onlyOneReadOnlyOpenerWritesThem() throws IOException {
        try (BlockDevice second = Images.open(image, READ_ONLY)) {
            try (BlockDevice first = Images.open(image, READ_ONLY)) {
                first.reservations().write(state);
                assertThatThrownBy(() -> second.reservations().write(new byte[1]))
                        .hasMessageContaining("another target");
                assertThatThrownBy(() -> second.reservations().delete()).hasMessageContaining("another target");
                assertThatThrownBy(() -> Images.open(image, READ_ONLY)).hasMessageContaining("another target");
            }
            assertThatThrownBy(() -> second.reservations().write(new byte[1])).hasMessageContaining("restart");
        }
        assertThat(stateOf(image, READ_ONLY)).isEqualTo(state);
    }

    @Test
    void aNewImageAndItsStateArePrivate() throws IOException {
        reserve();
        assertThat(modes()).containsOnly("rw-------");
    }

    @Test
    void stateIsNoMoreReadableThanItsImage() throws IOException {
        Files.setPosixFilePermissions(image, PosixFilePermissions.fromString("rw-r--r--"));
        reserve();
        assertThat(modes()).containsOnly("rw-r--r--");
        Files.setPosixFilePermissions(image, PosixFilePermissions.fromString("rw-r-----"));
        assertThat(stateOf(image, DEFAULTS)).isEqualTo(state);
        assertThat(modes()).containsOnly("rw-r-----");
    }

    private void reserve() throws IOException {
        try (BlockDevice device = Images.open(image, DEFAULTS)) {
            device.reservations().write(state);
        }
    }

    private List<String> modes() throws IOException {
        List<String> modes = new ArrayList<>();
        for (Path file : List.of(image, Sidecars.identityOf(image), Sidecars.reservationsOf(image))) {
            modes.add(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)));
        }
        return modes;
    }

    private static byte[] stateOf(Path path, ImageOptions options) throws IOException {
        try (BlockDevice device = Images.open(path, options)) {
            return device.reservations().read();
        }
    }

    private void assertLeftBehind(Path path, ImageOptions options) {
        assertThatThrownBy(() -> Images.open(path, options))
                .hasMessageContainingAll("" + Sidecars.reservationsOf(image), "" + Sidecars.reservationsOf(path));
    }
}
