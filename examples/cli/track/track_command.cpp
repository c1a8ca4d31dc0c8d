#include <filesystem>
#include <limits>
#include <map>
#include <memory>

#include <reprocs/trackers/by_name.hpp>

#include "examples/cli/app.hpp"
#include "examples/cli/formats/row_writer.hpp"
#include "examples/cli/messages.hpp"
#include "track_options.hpp"

namespace reprocs::cli {
namespace {

constexpr const char* output_group = "Outputs (.npy, .csv or .tsv; - is standard output)";
constexpr const char* tracker_group = "Tracker";
constexpr const char* adaptive_group = "Controls of the adaptive method";
constexpr const char* paper_group = "Parameters of the papers' methods (each comes from the data if left out)";
constexpr const char* input_group = "Reading the input (each is worked out if left out)";

template <class Value>
CLI::Option* add_value(CLI::App& app, const char* name, const char* placeholder, Value& value, const char* help) {
  return app.add_option(name, value, help)->option_text(placeholder);
}

/// Two flags of opposite meanings.
void add_switch(CLI::App& app, std::optional<bool>& value, const char* yes, const char* yes_help, const char* no,
                const char* no_help) {
  const auto turn_on = [&value] { value = true; };
  const auto turn_off = [&value] { value = false; };
  app.add_flag_callback(yes, turn_on, yes_help)->option_text(" ");
  app.add_flag_callback(no, turn_off, no_help)->option_text(" ")->excludes(yes);
}

void add_choice(CLI::App& app, const char* name, const char* placeholder, std::optional<char>& value,
                const std::map<std::string, char>& choices, const char* help) {
  const auto choose = [&value, choices](const std::string& word) { value = choices.at(word); };
  app.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(choices))->option_text(placeholder);
}

void add_output_options(CLI::App& app, TrackOptions& options) {
  app.option_defaults()->group(output_group);
  add_value(app, "--low-rank", "FILE", options.low_rank, "The model's fit, free of outliers and noise");
  add_value(app, "--sparse", "FILE", options.sparse, "The outliers; zero elsewhere");
  add_value(app, "--cleaned", "FILE", options.cleaned, "The input with outliers and gaps replaced");
  add_value(app, "--filled", "FILE", options.filled, "The input with only its gaps replaced");
  add_value(app, "--uncertainty", "FILE", options.uncertainty,
            "The standard error of each filled value; 0 at readings");
  add_value(app, "--scores", "FILE", options.scores, "How anomalous each row is; about 1 is ordinary");
  add_value(app, "--basis", "FILE", options.basis, "The final orthonormal basis, channels by rank");
  add_value(app, "--events", "FILE", options.events, "Incidents, faults, outliers and changes, as JSON Lines");
  add_value(app, "--report", "FILE", options.report, "One HTML page of charts");
  add_value(app, "--state", "FILE", options.state, "Resume from this file if it exists, and save to it");
  add_value(app, "--save-every", "SECONDS", options.save_every, "How often a live stream saves its state [60]")
      ->check(CLI::Range(0.0, 1e9))
      ->needs("--state");
}

void add_tracker_options(CLI::App& app, TrackerSettings& tracker) {
  app.option_defaults()->group(tracker_group);
  add_value(app, "--method", "NAME", tracker.method,
            "adaptive (the default), norst, reprocs, reprocs-cpca or s-reprocs")
      ->check(CLI::IsMember(std::vector<std::string>(method_names.begin(), method_names.end())));
  app.add_flag("--offline", tracker.offline, "Use later rows too: more accurate around changes and in gaps");
  app.add_flag("--float32", tracker.float32, "Compute and write in single precision");
  add_value(app, "--threads", "N", tracker.threads, "Threads, for very many channels [1]");
  add_value(app, "--max-rank", "R", tracker.max_rank, "The most directions that the model may have");
  add_value(app, "--period", "ROWS", tracker.period,
            "The season's length, if not to be found from the data; 0 for none");
  app.add_flag("--freeze", tracker.freeze,
               "Learn nothing after the warm-up; judge by a saved state, and leave it as it is");

  app.option_defaults()->group(adaptive_group);
  add_value(app, "--sensitivity", "X", tracker.sensitivity,
            "From 0.01 to 2.5; higher finds smaller outliers, with more false alarms [1]");
  add_value(app, "--memory", "ROWS", tracker.memory, "How far back the model remembers");
  add_value(app, "--patience", "ROWS", tracker.patience,
            "How long a lasting outlier takes to become the new normal [1000]");

  app.option_defaults()->group(paper_group);
  add_value(app, "--rank", "R", tracker.rank, "The rank of the first model");
  add_value(app, "--train", "N", tracker.train, "Rows that the first model is learned from");
  add_value(app, "--window", "ALPHA", tracker.window, "Rows per update step");
  add_value(app, "--steps", "K", tracker.steps, "Update steps per change");
  add_value(app, "--threshold", "OMEGA", tracker.threshold, "The least size of an outlier");
  add_value(app, "--noise-bound", "XI", tracker.noise_bound, "The norm of a row's noise");
}

void add_input_options(CLI::App& app, ReadOptions& read) {
  app.option_defaults()->group(input_group);
  add_value(app, "--columns", "A,B,C..F", read.columns, "Track only these columns")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_value(app, "--drop", "A,B,C..F", read.drop, "Do not track these columns")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_value(app, "--missing", "VALUE", read.missing,
            "A number that means \"no reading\", such as -9999; can be repeated")
      ->allow_extra_args(false);
  add_value(app, "--time", "COLUMN", read.time, "The column of times or row numbers");
  app.add_flag("--no-time", read.no_time, "No column holds the time")->option_text(" ")->excludes("--time");
  add_switch(app, read.header, "--header", "The first row names the columns", "--no-header", "The first row is data");
  add_choice(app, "--delimiter", "NAME", read.delimiter,
             {{"comma", ','},
              {",", ','},
              {"semicolon", ';'},
              {";", ';'},
              {"tab", '\t'},
              {"space", ' '},
              {"bar", '|'},
              {"|", '|'}},
             "comma, semicolon, tab, space or bar");
  add_choice(app, "--decimal", "NAME", read.decimal, {{"point", '.'}, {".", '.'}, {"comma", ','}, {",", ','}},
             "point or comma");
  add_value(app, "--skip-lines", "N", read.skip_lines, "Lines to pass over at the top")
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()));
  app.add_flag("--transpose", read.transpose, "The input's rows are channels, and its columns are time");
  add_switch(app, read.lenient, "--lenient", "Treat what cannot be read as gaps (a pipe's default)", "--strict",
             "Stop at what cannot be read (a file's default)");
}

/// The parameters that were given, as a saved state records them.
std::vector<std::string> given_parameters(const CLI::App& app) {
  std::vector<std::string> parameters;
  for (const CLI::Option* option : app.get_options()) {
    const std::string name = option->get_name();
    if (option->count() == 0) continue;
    if (name == "--method") {
      parameters.push_back(concat(name, ' ', option->as<std::string>()));
    } else if (name == "--float32") {
      parameters.push_back(name);
    } else if (name == "--max-rank" || name == "--period" || option->get_group() == adaptive_group ||
               option->get_group() == paper_group) {
      parameters.push_back(concat(name, ' ', option->as<double>()));
    }
  }
  return parameters;
}

void require_parameters_of_method(const CLI::App& app, const TrackOptions& options) {
  if (!options.state.empty() && std::filesystem::exists(options.state)) return;  // Then the state has the last word.
  const bool adaptive = options.tracker.method == "adaptive";
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() == 0 || option->get_group() != (adaptive ? paper_group : adaptive_group)) continue;
    throw UsageError(option->get_name(), " does not apply to --method ", options.tracker.method,
                     adaptive ? ", which finds its own parameters; leave it out, or give --method norst" : "");
  }
}

void require_usable_outputs(const TrackOptions& options) {
  std::vector<NamedPath> outputs = options.tables();
  for (const NamedPath& table : outputs) require_known_format(table, options.input);
  if (options.state == "-") throw UsageError("--state needs a file");
  outputs.insert(outputs.end(),
                 {{"--events", options.events}, {"--report", options.report}, {"--state", options.state}});
  require_distinct(options.input, outputs);
}

}  // namespace

void add_track_command(CLI::App& app) {
  const auto options = std::make_shared<TrackOptions>();
  CLI::App& track = *app.add_subcommand("track", "Find the outliers, gaps and changes in a table whose rows are time");
  track.add_option("input", options->input, "A text table or a .npy file; - is standard input")
      ->option_text(" ")
      ->required();
  add_output_options(track, *options);
  add_tracker_options(track, options->tracker);
  add_input_options(track, options->read);
  track.footer("With no output option it prints a summary.");
  track.callback([&track, options] {
    require_parameters_of_method(track, *options);
    require_usable_outputs(*options);
    options->parameters = given_parameters(track);
    run_track(*options);
  });
}

}  // namespace reprocs::cli
