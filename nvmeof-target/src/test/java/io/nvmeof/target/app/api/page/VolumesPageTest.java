package io.nvmeof.target.app.api.page;

import static io.nvmeof.target.app.api.page.Browser.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.nvmeof.target.host.Namespace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** Overlays, and the data folder's volumes. */
class VolumesPageTest extends PageCase {
    private static final int BLOCK_BYTES = 4096;
    private static final String FIRST_ROW = "#volumes tbody tr:first-child";
    private static final String LAST_ROW = "#volumes tbody tr:last-child";

    @Test
    void anOverlayIsAddedAndUnderAHostIsResetOnlyByForce() throws IOException {
        Path image = Files.write(folder.resolve("golden.img"), blockOf(1));
        show(USUAL);
        browser.press("#disks", "Add disk…");
        browser.type("[name=path]", "golden.img");
        browser.click("[name=writes][value=overlay]");
        browser.answer("Add disk");
        Namespace disk = connect(ALICE).namespace(2);
        disk.write(0, blockOf(2));
        browser.awaitText("#hosts", ALICE);

        browser.press("#disks tr:nth-child(2)", "Remove…");
        browser.awaitText("dialog", "changes in its overlay are lost");
        browser.answer("Cancel");
        browser.press("#disks", "Reset…");
        browser.awaitText("dialog", "lost for good", "refused unless you force it");
        browser.press("dialog", "Reset disk");
        browser.awaitText("dialog .error", ALICE + " is connected");
        assertThat(firstBlockOf(disk)).isEqualTo(blockOf(2));

        browser.click("[name=force]");
        browser.awaitText("dialog .warning", "1 connected host will lose the old disk");
        browser.answer("Reset disk");
        assertThat(firstBlockOf(connect(BOB).namespace(2))).isEqualTo(blockOf(1));
        assertThat(image).hasBinaryContent(blockOf(1));
    }

    @Test
    void aVolumeIsCreatedAttachedSnapshottedGrownAndReverted() throws IOException {
        show(USUAL);
        browser.press("#volumes", "Create volume…");
        browser.type("[name=name]", "a.qcow2");
        browser.choose("[name=block-size]", "4096");
        browser.type("[name=size]", "1T\n");
        browser.awaitText(FIRST_ROW, "a.qcow2", "1 TiB", "KiB");
        browser.press(FIRST_ROW, "Attach…");
        browser.answer("Attach");
        browser.awaitText(FIRST_ROW, "attached");
        Namespace disk = connect(ALICE).namespace(2);
        assertThat(disk.info().blockBytes()).isEqualTo(BLOCK_BYTES);

        for (int value = 1; value <= 2; value++) {
            disk.write(0, blockOf(value));
            browser.press(FIRST_ROW, "Snapshot…");
            browser.answer("Take snapshot");
            browser.awaitText(FIRST_ROW, "a@" + value + ".qcow2");
        }
        assertThat(browser.text(LAST_ROW)).contains("snapshot").doesNotContain("Grow", "Revert", "Flatten");
        browser.press(FIRST_ROW, "Grow…");
        browser.type("[name=size]", "2T\n");
        browser.awaitText("#disks", "2 TiB");

        browser.press(FIRST_ROW, "Revert…");
        browser.choose("[name=snapshot]", "a@1.qcow2");
        browser.press("dialog", "Revert");
        browser.awaitText("dialog .error", "is connected");
        assertThat(firstBlockOf(disk)).isEqualTo(blockOf(2));
        browser.click("[name=force]");
        browser.answer("Revert");
        assertThat(firstBlockOf(connect(BOB).namespace(2))).isEqualTo(blockOf(1));
    }

    @Test
    void aCloneHoldsItsParentUntilItIsFlattened() throws IOException {
        Path image = Files.write(folder.resolve("<b>a#.img"), blockOf(1));
        show(USUAL);
        browser.press(FIRST_ROW, "Clone…");
        browser.awaitText("dialog", "<b>a#.img cannot change");
        browser.type("[name=name]", "z.qcow2\n");
        browser.awaitText(LAST_ROW, "z.qcow2", "<b>a#.img");

        browser.press(FIRST_ROW, "Attach…");
        browser.awaitText("dialog", "overlay");
        assertThat(browser.count("[name=writes][value=image]")).isZero();
        browser.answer("Cancel");
        browser.press(FIRST_ROW, "Delete…");
        browser.press("dialog", "Delete volume");
        browser.awaitText("dialog .error", "z.qcow2");
        browser.answer("Cancel");

        browser.press(LAST_ROW, "Flatten…");
        browser.answer("Flatten");
        browser.awaitText(FIRST_ROW, "ready");
        browser.press(FIRST_ROW, "Delete…");
        browser.answer("Delete volume");
        assertThat(image).doesNotExist();

        browser.awaitText(FIRST_ROW, "z.qcow2", "ready");
        browser.press(FIRST_ROW, "Attach…");
        browser.click("[name=writes][value=read-only]");
        browser.answer("Attach");
        browser.awaitText("#disks", "z.qcow2 (read-only)");
        assertThat(firstBlockOf(connect(ALICE).namespace(2))).isEqualTo(blockOf(1));
    }

    @Test
    void flatteningShowsItsProgress() throws IOException {
        serve(API + USUAL);
        target.volumes().create("a.qcow2", 1 << 20, BLOCK_BYTES);
        target.volumes().clone("a.qcow2", "b.qcow2");
        // Changes run in turn, so one that waits between its start and its first step keeps it under way.
        Semaphore turns = new Semaphore(0);
        Callable<Object> waitingChange = () -> target.update(config -> {
            turns.acquireUninterruptibly();
            return config;
        });
        try {
            queue(waitingChange);
            queue(() -> target.volumes().flatten("b.qcow2").join());
            queue(waitingChange);
            turns.release();
            browser.open(page());
            browser.awaitText(LAST_ROW, "flattening, 0%");
            assertThat(browser.count(LAST_ROW + " progress:not([hidden])")).isOne();
        } finally {
            turns.release(2);
        }
        browser.awaitText(LAST_ROW, "ready");
        assertThat(browser.count("progress:not([hidden])")).isZero();
    }

    @Test
    void aDataFolderThatHasGoneLeavesTheRestOfThePageWorking() throws IOException {
        Path images = Files.createDirectory(folder.resolve("images"));
        serve(API.replace("data-folder: .", "data-folder: images") + USUAL);
        Files.delete(images);
        browser.open(page());
        browser.awaitText("#volumes", "it is not a folder");
        browser.awaitText("#state", "Live");
    }

    /** Returns once the change waits for the editor. */
    private static void queue(Callable<?> change) {
        Thread thread = Thread.ofPlatform().daemon().start(new FutureTask<>(change));
        eventually(() -> assertThat(thread.getState()).isEqualTo(Thread.State.WAITING));
    }

    private static byte[] blockOf(int value) {
        byte[] block = new byte[BLOCK_BYTES];
        Arrays.fill(block, (byte) value);
        return block;
    }

    private static byte[] firstBlockOf(Namespace disk) throws IOException {
        byte[] block = new byte[BLOCK_BYTES];
        disk.read(0, block);
        return block;
    }
}
