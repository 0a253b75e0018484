decimal: "."
thousands: ","
and: and
more: "{count} more"
title: Sentence encoders compared
heading: "{name}: {n} {split} pairs"

best: "{best} is best, with {metric} {value} (95% interval {low} to {high})."
best_tied: "{best} has the highest {metric}, {value} (95% interval {low} to {high}), but cannot be told from {tied}."
best_on_dev: "{best} was chosen on dev, and has {metric} {value} on {split} (95% interval {low} to {high})."
tied: "It cannot be told from {tied}."
ahead: "On {split} it is behind {ahead}."
needed: "About {pairs} pairs would settle it against {rival}."
never: "The gap to {rival} is too small for any practical number of pairs to settle."
cheapest: "The cheapest that is no worse is {cheapest}."
cheapest_is_best: "Nothing cheaper is shown to be no worse."
at_floor_one: "{entries} does not beat the floor, {floor}."
at_floor_many: "{entries} do not beat the floor, {floor}."
floor_overlap: word overlap
optimistic: "The best figure is optimistic, since it was picked on the evaluated pairs; with a dev split, select=dev avoids that."
demonstration: "{entries}: vectors trained here on only {words} words are a demonstration, and say nothing about FastText."

overview: All data sets
overview_note: The main metric. The mean is given for encoders that ran on every data set.
leaderboard: Leaderboard
leaderboard_note: "Brackets: 95% bootstrap interval. † cannot be told from the best. * beats the floor. ± standard deviation over seeds."
published: Published figures
published_note: Published by others for this data set, and not measured here.
pairs: Paired tests
pairs_note: The difference in the main metric on the same items. * significant at 5% after Holm's correction.
matrix: Significance matrix
matrix_note: Row minus column. Coloured, with *, where significant after Holm's correction. Point at a cell for its interval and p-values.
marking: On the gold's scale
marking_note: "Scores mapped to the gold by a line fitted on {source}. For MAE and RMSE, lower is better."
source_dev: dev pairs
source_train: train pairs
source_folds: the other folds of five
scatter: Scores against gold
scatter_note: Point at a dot to read its sentences. The red line is the regression line.
sampled: "A sample of {count} pairs is drawn."
bands: Scores by gold band
bands_note: Boxes hold the middle half of the scores, and whiskers the middle 90%. Boxes that overlap are bands that the encoder cannot separate.
slices: Results by category
slices_note: "Where the gold barely varies, the signed bias (estimate minus gold) stands in for the correlation and is not ranked. Nor are small slices (grey, or marked ‡). Rules derive the categories marked °."
slices_sampled: "Those come from a sample of {count} pairs."
errors: Errors
over: "{entry}: most over-rated"
under: "{entry}: most under-rated"
disagreement: "Where {first} and {second} disagree most"
unknown: "{entry}: commonest unknown words"
cost: Cost
cost_note: Each job's own figures, on the machine that ran it. Memory is what loading the model and encoding added to the process.
measured_earlier: earlier
contended: while other jobs ran
measured_now: in this run
methods: Methods

encoder: Encoder
spearman: Spearman
pearson: Pearson
spearman_within: Within groups
dev_spearman: Spearman on dev
mae: MAE
rmse: RMSE
kappa: Quadratic kappa
bias: bias
constant: constant predictor
mean: Mean
source: Source
first: First
second: Second
difference: Difference
p: p
p_holm: p (Holm)
category: Category
slice: Slice
measure: Measure
text_1: Sentence 1
text_2: Sentence 2
gold: Gold
estimate: Estimate
score: Score
word: Word
count: Count
sentences_per_second: Sentences a second
latency_ms: Latency (ms)
peak_memory_mb: Peak memory (MB)
size_mb: Size (MB)
dimensions: Dimensions
licence: Licence
measured: Measured
derived: {}
phrases: {}
seeds: "({count} seeds)"

methods_data: "We evaluated on the {n} pairs in the {split} split of {name} ({source}; content fingerprint {fingerprint}). Rows left out as unusable: {left_out}. Duplicate pairs: {duplicates}, {fate}."
kept: kept
dropped: dropped
methods_builtin: Its sentences are model-written and its gold is model-labelled.
methods_encoders: "The encoders were: {encoders}."
methods_fitted: "fitted on {source}"
methods_statistics: "We report Spearman's and Pearson's correlation between score and gold, with 95% percentile intervals from {resamples} bootstrap resamples of {units} (Efron 1979); undefined resamples ({dropped} at most) were dropped. Encoders were compared on the same resamples, with two-sided p-values from the bootstrap standard error and Holm's (1979) correction over all pairs of encoders."
units_rows: the pairs
units_groups: "the {groups} whole groups, widened by Student's t"
methods_subsampled: "Resamples were drawn from subsamples of about {count} pairs and scaled to the full size."
methods_software: "Software: {versions}."
command: Command

seen: "{entries} saw {count} of the evaluated items in training; the leaderboard also gives the result without them."
collapsed: "{entries}: collapsed, giving every text the same class."
ceiling: "{entries}: read human translations of the test texts, which is a ceiling for machine translation."
cross_validated: "{entries}: there is no train split, so the results come from stratified five-fold cross-validation."
only_in_test: "Labels that training never showed, and that count as errors: {labels}."
near_copies: "{entries} saw near copies of about {count} evaluated texts that do not count as seen, so every figure of theirs is optimistic."
rare: "Labels with only one or two texts, each of which weighs as much in macro F1 as any other label: {labels}."
untranslated: "{entries}: nothing was translated, as training and test are in one language."
optimistic_other_devs: "The best figure is optimistic, since it was picked on the evaluated items: select=dev cannot choose among entries with different dev splits."
floor_majority: the majority class
steps: What each setting adds
step_from: From
step: Setting
weights: "{entry}: word weights in a few pairs"
weights_note: For any other pair, use sepadan score with run=ID and explain=true.
metrics: Accuracy, precision, recall and F1
metrics_note: Yes or no, at a threshold chosen off the evaluated pairs. Macro means count both classes equally.
classes: Results by class
classes_note: With several seeds, the newest run. Intervals come from 2,000 resamples.
confusion: "{entry}: confusion matrix"
confusion_note: Rows are the gold, and columns the predictions.
confusion_cut: "Only the {count} largest classes are shown."
confident: "{entry}: most confident mistakes"
languages: "{entry}: training language by test language"
languages_note: Macro F1. Rows are the training data, and columns the test language.
trained_on: Trained on
spearman_unseen: Without seen pairs
f1_unseen: Without seen texts
dev_f1: F1 on dev
roc_auc: ROC AUC
average_precision: Average precision
accuracy: Accuracy
precision: Macro precision
recall: Macro recall
f1: Macro F1
precision_weighted: Weighted precision
recall_weighted: Weighted recall
f1_weighted: Weighted F1
class: Class
class_precision: Precision
class_recall: Recall
class_f1: F1
text: Text
predicted: Predicted
confidence: Confidence

# For labelled texts, these replace the texts above.
labelled:
  heading: "{name}: {n} {split} texts"
  needed: "About {pairs} texts would settle it against {rival}."
  never: "The gap to {rival} is too small for any practical number of texts to settle."
  optimistic: "The best figure is optimistic, since it was picked on the evaluated texts; with a dev split, select=dev avoids that."
  metrics_note: Macro means count every class equally, and weighted ones by its size.
  slices_note: "Small slices (grey, or marked ‡) are not ranked. Rules derive the categories marked °."
  slices_sampled: "Those come from a sample of {count} texts."
  methods_data: "We evaluated on the {n} texts in the {split} split of {name} ({source}; content fingerprint {fingerprint}). Rows left out as unusable: {left_out}. Duplicate texts: {duplicates}, {fate}."
  methods_statistics: "We report macro F1, precision, recall and accuracy, with 95% percentile intervals from {resamples} bootstrap resamples of {units} (Efron 1979); undefined resamples ({dropped} at most) were dropped. Classifiers were compared on the same resamples, with two-sided p-values from the bootstrap standard error and Holm's (1979) correction over all pairs of classifiers."
  units_rows: the texts
  methods_subsampled: "Resamples were drawn from subsamples of about {count} texts and scaled to the full size."
