module demo {
    requires dev.gex;
}
