package io.nvmeof.target.app.cli.ctl;

/** {@code ctl fabric}. */
final class FabricVerbs {
    private static final String PATH = "/v1/fabric";

    private FabricVerbs() {}

    static CtlVerbs.Noun noun() {
        return new CtlVerbs.Noun(
                "fabric",
                "The scenario that runs between the target and its hosts, with serve --fabric.",
                "variant variants settings time-scale model-ns behind-ns cnps",
                new CtlVerb("show", "Shows the variant, and whether it keeps up with the clock.", "GET " + PATH),
                new CtlVerb("links", "Lists each direction of each link.", "GET " + PATH + "/links")
                        .showing("from to up queue-bytes sent-bytes paused-ns pause-frames marks drops"),
                new CtlVerb("workloads", "Lists the simulated traffic.", "GET " + PATH + "/workloads")
                        .showing("name running failed bytes"),
                new CtlVerb(
                        "variant",
                        "Switches to another variant.",
                        "PATCH " + PATH,
                        CtlVerbs.argument("variant", "NAME", "One of the scenario's.")),
                new CtlVerb(
                        "set",
                        "Changes a setting, such as switch.pfc.xoff.",
                        "PUT " + PATH + "/settings/{key}",
                        CtlVerbs.argument("value", "VALUE", "As in the file.")),
                new CtlVerb("unset", "Takes a change back.", "DELETE " + PATH + "/settings/{key}"),
                new CtlVerb("start", "Starts a workload.", "POST " + PATH + "/workloads/{workload}/start"),
                new CtlVerb("stop", "Stops a workload.", "POST " + PATH + "/workloads/{workload}/stop"),
                new CtlVerb(
                        "down",
                        "Takes the link between two nodes down.",
                        "POST " + PATH + "/links/{first}/{second}/down"),
                new CtlVerb("up", "Brings it up again.", "POST " + PATH + "/links/{first}/{second}/up"),
                new CtlVerb(
                        "storm",
                        "Makes a host or target send a pause storm.",
                        "POST " + PATH + "/adapters/{adapter}/storm"),
                new CtlVerb("calm", "Ends its storm.", "POST " + PATH + "/adapters/{adapter}/calm"));
    }
}
