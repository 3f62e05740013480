package io.nvmeof.target.fuzz;

/** NVMe/TCP PDUs into a connected controller, from a host that also reads slowly and withholds its data. */
public final class PduFuzzer {
    private static final Rig RIG = new Rig(_ -> false);

    private PduFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        RIG.run(() -> play(new Input(bytes)));
    }

    private static void play(Input input) {
        boolean leavesEarly = input.oneIn(2);
        HostScript script = new HostScript(RIG, (id, entries, choices) -> new StreamQueue(RIG, id, entries, choices));
        script.start();
        script.play(input);
        if (!leavesEarly) {
            script.expectAnswers();
        }
        script.close();
    }
}
