package io.nvmeof.rdma.link.tap;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A link inside which things happen that a tap in front of it would miss. */
public interface Tappable {
    /** Call it before the link starts. The supplier answers null while nobody watches. */
    void showTo(Supplier<@Nullable PacketTap> taps);
}
