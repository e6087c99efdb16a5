#include "elsewhere.h"

#include <glib.h>
#include <string.h>

typedef struct {
    const char *words; /* each between spaces */
    const char *selected, *order, *in_xarray;
} Recipe;

static const Recipe recipes[] = {
    {" median ", "median(x)", "", "x.load().median()"},
    {" quantile quantiles percentile percentiles ", "quantile_cont(x, 0.9)", "", "x.quantile(0.9)"},
    {" sort sorted sortby order orderby ", "*", " ORDER BY x", "x.sortby(x)"},
    {" top largest nlargest ", "*", " ORDER BY x DESC LIMIT 10", "x.to_series().nlargest(10)"},
    {" anomaly anomalies anom ", "*, x - avg(x) OVER (PARTITION BY month(time))", "",
     "x.groupby('time.month') - x.groupby('time.month').mean()"},
    {" diff ", "*, x - lag(x) OVER (ORDER BY time)", "", "x.diff('time')"},
    {" cumsum ", "*, sum(x) OVER (ORDER BY time)", "", "x.cumsum('time')"},
    {" rolling smooth ", "*, avg(x) OVER (ORDER BY time ROWS 6 PRECEDING)", "",
     "x.rolling(time=7).mean()"},
    {" variance ", "var_pop(x)", "", "x.var()"},
    {" argmax idxmax ", "arg_max(time, x)", "", "x.idxmax('time')"},
    {" argmin idxmin ", "arg_min(time, x)", "", "x.idxmin('time')"},
    {" unique distinct ", "DISTINCT x", "", "x.to_series().unique()"},
    {" corr correlation ", "corr(x, y)", "", "xarray.corr(x, y)"},
};

/* With an argument, it has been taken for a choice by a column of that name. */
static const Recipe *recipe_for(const char *word, const Error *error) {
    g_autofree char *spaced = g_strdup_printf(" %s ", word);
    g_autofree char *as_step = g_strdup_printf("'@%s' is not a step", word);
    g_autofree char *as_column = g_strdup_printf("column named %s;", word);
    bool is_cause = strstr(error->text, as_step) || strstr(error->text, as_column);
    for (size_t i = 0; is_cause && i < G_N_ELEMENTS(recipes); i++)
        if (strstr(recipes[i].words, spaced))
            return &recipes[i];
    return NULL;
}

bool advise_other_tools(const char *name, const char *steps, Error *error) {
    for (const char *step = g_strrstr(name, steps); step; step = strchr(step, '@')) {
        step += *step == '@';
        g_autofree char *word = g_strndup(step, strcspn(step, "@=."));
        const Recipe *recipe = recipe_for(word, error);
        if (!recipe)
            continue;
        g_autoptr(GString) before = g_string_new_len(name, step - 1 - name);
        g_autoptr(GString) in_python = g_string_new(before->str);
        g_string_replace(in_python, "\\", "\\\\", 0);
        g_string_replace(in_python, "'", "\\'", 0);
        g_string_replace(before, "'", "''", 0);
        error_set(error, error->cause, error->code,
                  "there is no step or column called %s; for a column or variable x, DuckDB has "
                  "SELECT %s FROM '%s.parquet'%s in a mount, and xarray has %s on "
                  "xarray.open_zarr('%s.zarr')",
                  word, recipe->selected, before->str, recipe->order, recipe->in_xarray,
                  in_python->str);
        return true;
    }
    return false;
}
