package io.nvmeof.target.fabric;

import org.jspecify.annotations.Nullable;

/**
 * A scenario that runs on the real clock, with real hosts in it. Any thread but a reactor may call it. A name that the
 * scenario lacks, or a setting that cannot work, is an {@link IllegalArgumentException}, and nothing then changes.
 *
 * <p>If simulated flows have given up, then starting a workload, bringing a link up or ending a storm starts the network
 * afresh.
 */
public interface LiveFabric {
    FabricStatus status();

    /** Starts the network afresh as this variant. Real connections carry on, and so does all that was set here. */
    void choose(String variant);

    /**
     * Starts the network afresh with one setting changed, in any variant.
     *
     * @param key as in the file, with dots between its levels, such as {@code switch.pfc.xoff}
     * @param value YAML, or null to go back to what the file says
     */
    void set(String key, @Nullable String value);

    /** Starts or stops simulated traffic. */
    void setRunning(String workload, boolean running);

    /** Takes the link between two nodes down, or brings it up again. */
    void setUp(String first, String second, boolean up);

    /** Makes the adapter of a host or target send a pause storm, or ends that. */
    void setStorming(String adapter, boolean storming);
}
