package io.nvmeof.target.lab.capture;

import static java.util.Objects.requireNonNullElse;

import io.nvmeof.rdma.link.Direction;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** Writes packets as pcapng, and puts each note on the next packet that the target sends on the note's connection. */
final class PacketFormat implements Format {
    /** A note that has waited this long, or behind this many others, gets a frame of its own. */
    private static final long NOTE_PATIENCE_NS = TimeUnit.MILLISECONDS.toNanos(100);

    private static final int MAX_WAITING_NOTES = 256;

    /** The longest packet with all the notes, at three bytes a character. */
    private static final int MAX_BLOCK_BYTES = 512 << 10;

    private final WireImage image = new WireImage();
    private final Pcapng blocks = new Pcapng(MAX_BLOCK_BYTES);
    private final ArrayDeque<PacketEntry> notes = new ArrayDeque<>();
    private final BoundedFile file;
    private final List<String> interfaces;
    private final int snapBytes;
    private long unrecordedLosses;
    private long lastTimeNs;

    PacketFormat(BoundedFile file, List<String> interfaces, int snapBytes) {
        this.file = file;
        this.interfaces = interfaces;
        this.snapBytes = snapBytes;
    }

    @Override
    public void begin() throws IOException {
        file.append(new UnsafeBuffer(Pcapng.sectionHeader()));
        for (String name : interfaces) {
            file.append(blocks.interfaceDescription(name, snapBytes));
        }
    }

    @Override
    public void write(MutableDirectBuffer entry, long lostBefore) throws IOException {
        PacketEntry packet = PacketEntry.read(entry);
        unrecordedLosses += lostBefore;
        lastTimeNs = packet.timeNs();
        giveUpOnNotesBefore(lastTimeNs - NOTE_PATIENCE_NS);
        if (packet.carrier().protocol() != Carrier.Protocol.NOTE) {
            writePacket(packet);
            return;
        }
        if (notes.size() == MAX_WAITING_NOTES) {
            writeMarker(notes.remove());
        }
        notes.add(packet);
    }

    @Override
    public void onIdle(long epochNs) throws IOException {
        giveUpOnNotesBefore(epochNs - NOTE_PATIENCE_NS);
    }

    @Override
    public void end(long epochNs, long lost, boolean limitReached) throws IOException {
        giveUpOnNotesBefore(Long.MAX_VALUE);
        String ending = limitReached ? "the capture ended at its size limit" : "the capture was stopped";
        // The last packet's time, since a simulation's clock is not the spool's.
        file.appendLast(blocks.statistics(lastTimeNs, lost, ending));
    }

    private void writePacket(PacketEntry packet) throws IOException {
        blocks.beginPacket(packet.interfaceId(), packet.timeNs(), packet.direction(), image.of(packet), snapBytes);
        String comment = packet.comment();
        if (comment != null) {
            blocks.addComment(comment);
        }
        if (!notes.isEmpty() && packet.direction() == Direction.OUT) {
            attachNotes(packet);
        }
        if (unrecordedLosses > 0) {
            blocks.addLosses(unrecordedLosses);
            blocks.addComment("the capture lacks " + unrecordedLosses + " packets here, since its disk fell behind");
            unrecordedLosses = 0;
        }
        file.appendCounted(blocks.end());
    }

    private void attachNotes(PacketEntry packet) {
        for (Iterator<PacketEntry> waiting = notes.iterator(); waiting.hasNext(); ) {
            PacketEntry note = waiting.next();
            if (note.flow() == packet.flow()
                    && note.destination().equals(packet.destination())
                    && note.source().equals(packet.source())) {
                blocks.addComment(requireNonNullElse(note.comment(), ""));
                waiting.remove();
            }
        }
    }

    private void giveUpOnNotesBefore(long timeNs) throws IOException {
        while (!notes.isEmpty() && notes.element().timeNs() < timeNs) {
            writeMarker(notes.remove());
        }
    }

    private void writeMarker(PacketEntry note) throws IOException {
        DirectBuffer frame = image.marker(note.source(), note.destination());
        blocks.beginPacket(0, note.timeNs(), Direction.OUT, frame, snapBytes);
        blocks.addComment(requireNonNullElse(note.comment(), ""));
        file.appendCounted(blocks.end());
    }
}
