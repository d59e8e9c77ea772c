"""The picture of the float64, all-threads rows of thresholds.by_size."""

from matplotlib.figure import Figure

STYLES = {
    "NumPy": {"color": "#CC79A7"},
    "numexpr": {"color": "#E69F00"},
    "JAX": {"color": "#009E73"},
    "Numba": {"color": "#D55E00"},
    "C": {"color": "black", "label": "C with libmvec"},
    "cgbthresh": {"color": "#0072B2", "linewidth": 2.6},
    "adding": {"color": "0.45", "linestyle": ":", "label": "only adding\nthe inputs"},
}


def draw(rows, path):
    rows = [row for row in rows if (row["dtype"], row.get("threads")) == ("float64", "all")]
    figure = Figure((6.8, 3.6), layout="constrained")
    ax = figure.subplots()
    for name, style in STYLES.items():
        speeds = [1e3 / row[name] for row in rows]
        ax.plot([float(row["n"]) for row in rows], speeds, marker=".", **{"label": name} | style)
    ax.set(xscale="log", yscale="log", xlabel="float64 problems in one call")
    ax.set_ylabel("million thresholds a second")
    ax.grid(color="0.92")
    ax.spines[["top", "right"]].set_visible(False)
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, reverse=True)
    figure.savefig(path, dpi=130)
